"""The page that shows which translations are missing, untranslated or out of date."""
