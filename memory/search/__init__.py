"""Finding text by meaning and by wording. Nothing here touches the database."""
