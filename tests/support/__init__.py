"""Oracles, generators and paths that several tests share."""
