"""Why a judge disagrees."""
