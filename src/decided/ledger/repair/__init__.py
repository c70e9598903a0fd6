"""`repair`: finding what is damaged, lost or out of step in a mission, and putting it right."""
