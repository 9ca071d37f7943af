"""The Streamlit widgets that the lead's pages are made of."""
