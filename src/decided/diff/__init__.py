"""What a branch or a release decided, for the person who reviews it."""
