peer:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('PEER_FOLDER') }}/store.duckdb"
      threads: 2
