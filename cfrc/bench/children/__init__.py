"""Measurements that need processes of their own. Each is a command that prints one row."""
