"""One module or folder a model family. Models know nothing of files or scores."""
