from pathlib import Path

import pandas as pd
import streamlit as st

if not Path("sales.csv").exists():
    st.info("Put sales.csv in the app's folder.")
    st.stop()

sales = pd.read_csv("sales.csv").rename(columns={"shop": "Shop", "product": "Product"})
sales["Month"] = sales["date"].str[:7]
sales["Revenue"] = sales["quantity"] * sales["unit_price"]
picked = sales
for column in ["Shop", "Month"]:
    choice = st.selectbox(column, ["All", *sorted(sales[column].unique())])
    if choice != "All":
        picked = picked[picked[column] == choice]

products = picked.groupby("Product")["Revenue"].sum().sort_values(ascending=False)
st.metric("Revenue", f"{picked['Revenue'].sum():,.2f}")
st.metric("Items sold", int(picked["quantity"].sum()))
st.metric("Best seller", next(iter(products.index), "-"))
st.dataframe(products.to_frame())
