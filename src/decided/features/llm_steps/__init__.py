"""What a model adds to the feature log. Each step improves a log that is whole without it."""
