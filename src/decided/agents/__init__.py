"""What `init` installs into a repository, for git and for coding agents."""
