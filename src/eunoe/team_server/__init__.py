"""The team server: stateless processes over PostgreSQL."""
