"""The foreign-mail classifier: parser, features, Naive Bayes, and the decision."""

from harness.mail.routing.model import MailModel, train_mail

__all__ = ["MailModel", "train_mail"]
