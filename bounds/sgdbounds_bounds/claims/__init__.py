"""The records that the catalogue is made of: claims, papers, methods, measures, parameters and facts."""
