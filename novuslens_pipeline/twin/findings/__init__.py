"""What needs a decision. Each finding cites its sources, and goes when its cause goes."""
