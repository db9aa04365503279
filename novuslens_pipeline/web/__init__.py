"""The map as pages, a report and exports. It shows what the projection concluded."""
