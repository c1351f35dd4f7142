"""What differs between agent hosts: their hook payloads, transcripts and configuration files."""
