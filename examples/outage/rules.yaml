rules:
  - name: card_declined
    meaning: The bank declined the card. Nothing is broken.
    error: Card declined
