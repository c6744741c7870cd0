"""The rules of personal memory. Nothing here touches the database."""
