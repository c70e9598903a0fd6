"""The charter interview, which settles the rules that hold for a whole project."""
