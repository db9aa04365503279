load_from:
  - grpc_server:
      # The code server has no sign-in, so it stays on the machine of the daemon and the UI.
      host: 127.0.0.1
      port: {env: DAGSTER_CODE_PORT}
      location_name: twin
