"""Messages as a person sees them: steps, inert HTML, maths and images."""
