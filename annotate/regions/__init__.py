"""What agreement, consensus and practice do with regions. A project without any never comes here."""
