"""Where each agent keeps its transcripts, and what their rows mean."""
