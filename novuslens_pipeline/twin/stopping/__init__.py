"""What stops when something is lost. One engine serves impact, single points and replays."""
