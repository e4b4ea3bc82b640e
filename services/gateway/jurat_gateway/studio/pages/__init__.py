"""One module for each group of pages. A module's `routes` (a `visit.Routes`) is found and served."""
