"""The six-class punctuation inserter."""
