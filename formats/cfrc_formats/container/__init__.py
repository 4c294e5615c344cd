"""The byte layout of a `.cfrpack`: named sections of chunked, checksummed arrays."""
