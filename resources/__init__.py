"""The memory:// resources, the prompts and their completion."""
