"""The built-in narrator: llama.cpp in a child process, and the models that it runs."""
