"""What `eunoe serve` and the team server share: limits, errors, page layout and safe Markdown. It uses no store."""
