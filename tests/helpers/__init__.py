"""What the tests share: scratch repositories, servers, histories and transcripts."""
