name: peer
version: "1.0"
profile: peer
flags:
  send_anonymous_usage_stats: false
