"""The deformable part model of Felzenszwalb et al., cut into the blocks of Wang et al."""
