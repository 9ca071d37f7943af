"""Anthropic's Messages API, directly or through a cloud."""
