"""AWS Config snapshots."""
