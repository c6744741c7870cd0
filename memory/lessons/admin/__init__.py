from memory.lessons.admin import lessons, skills, tasks

__all__ = ["lessons", "skills", "tasks"]
