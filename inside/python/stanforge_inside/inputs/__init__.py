"""Programs and data as people save them, made into what Stan reads. The host uses this too."""
