"""The command line. Each module holds the commands of one subject and is loaded only when one of them runs."""
