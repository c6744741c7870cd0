from investigations.intake.admin import alerts, notifications, rules, senders

__all__ = ["alerts", "notifications", "rules", "senders"]
