"""What an agent is told and when, and what is kept from its session without being asked."""
