load_from:
  - python_module:
      module_name: novuslens_pipeline.definitions
      location_name: novuslens
