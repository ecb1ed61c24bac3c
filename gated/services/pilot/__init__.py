"""The pilot: experts answer one sample blind and settle their differences, which gives gold and a tutorial."""
