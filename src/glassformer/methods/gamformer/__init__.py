"""GAMformer: a transformer, pretrained on synthetic tables, that writes a GAM."""
