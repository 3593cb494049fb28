"""Fits a rubber's law to tables of stress and strain, without a scene."""
