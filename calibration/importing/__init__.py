"""What a table means. A plan says what its columns hold, and `table.assemble` joins the rows into a study."""
