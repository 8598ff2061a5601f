"""The kernel decorator, vector instructions and the thread pool."""
