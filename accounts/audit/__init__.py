from accounts.audit.chain import Change, head, record, record_many

__all__ = ["Change", "head", "record", "record_many"]
