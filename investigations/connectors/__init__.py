"""Where an investigation reads from: one file a service, behind one typed tool interface."""
