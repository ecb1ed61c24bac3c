"""The one model of quality: how often voters confuse each label with each other, and so how sure a label is."""
