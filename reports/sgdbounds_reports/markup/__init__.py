"""Text written as HTML, LaTeX or Markdown. Each module's `text` escapes all but its own markup."""
