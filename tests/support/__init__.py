"""What the tests share: a clock, made-up items, scripted workers and real servers."""
